"""Redirects CuPy as it is imported, so a process that never imports it pays nothing."""

import sys
from importlib.machinery import ExtensionFileLoader, PathFinder


class RedirectingLoader(ExtensionFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        from stand_in_driver import redirect

        redirect.redirect(module)


class RuntimeFinder:
    @staticmethod
    def find_spec(name, path, target=None):
        if name != "cupy_backends.cuda.api.runtime":
            return None
        spec = PathFinder.find_spec(name, path)
        if spec:
            spec.loader = RedirectingLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, RuntimeFinder)

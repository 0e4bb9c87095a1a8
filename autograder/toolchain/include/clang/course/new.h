// new and delete in device code.
#pragma once

__device__ inline void* operator new(size_t, void* __at) noexcept { return __at; }
__device__ inline void* operator new[](size_t, void* __at) noexcept { return __at; }
__device__ inline void* operator new(size_t __bytes) { return malloc(__bytes); }
__device__ inline void* operator new[](size_t __bytes) { return malloc(__bytes); }
__device__ inline void operator delete(void* __at) noexcept { free(__at); }
__device__ inline void operator delete[](void* __at) noexcept { free(__at); }
__device__ inline void operator delete(void* __at, size_t) noexcept { free(__at); }
__device__ inline void operator delete[](void* __at, size_t) noexcept { free(__at); }

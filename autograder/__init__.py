"""The engine behind `course`. It prints nothing, and none of it is public API."""

"""The DeepSeek Harness plugin: a JavaScript shim, and the Python worker that it forwards to."""

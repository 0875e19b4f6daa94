"""The API under /api/v1/: what the pages show, and what their buttons do. One module a subject."""

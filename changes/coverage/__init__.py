"""What coverage needs of a repository: files and their content, changed lines, and line reports."""

"""One worker at a time brings a pull request's runs, comment and check run up to date."""

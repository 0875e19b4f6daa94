"""What each page shows, as plain values. Callers see to it that the repository may be read."""

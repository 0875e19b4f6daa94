"""What a framework's source says of its ops, read without building it. The suite never imports this."""

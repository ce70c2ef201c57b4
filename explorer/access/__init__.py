"""Access control: the Host and Origin checks, and the login for a shared machine."""

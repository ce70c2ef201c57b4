"""The browser: the list, a session and its tabs, and Explorations."""

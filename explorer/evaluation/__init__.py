"""`evaluate`: scoring strategies on the user's own sessions, against what came later."""

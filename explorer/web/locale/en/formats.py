"""Django's formats where ours differ: a time in the admin names its zone."""

DATETIME_FORMAT = "N j, Y, P e"

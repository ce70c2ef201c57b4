"""Messages in other shapes: one module a format. A vendor's module has:

- `recognises`: whether an item can only be in this format.
- `read` and `write`: from one item to messages, and from messages to items. `read` takes untrusted
  JSON, in which a value of the wrong type reads as an empty one.
- `split` and `revise`: an item cut into one for each message, and the items of a tool call or
  result edited to match a changed message. With them, `sources` and `native` make the round trip.
- `read_response`, its `ROLES`, and `PARTS`, the field that holds an item's content.
"""

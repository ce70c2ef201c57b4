"""Chat exports, made up."""

import io
import json
import zipfile


def node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


def chatgpt(key, *texts, at=1_770_000_000):
    """One branch, on which the user and the assistant take turns."""
    nodes = {"0": {"parent": None, "message": None}}
    for number, text in enumerate(texts):
        role = "assistant" if number % 2 else "user"
        nodes[str(number + 1)] = node(str(number), role, text, create_time=at + number)
    return {"id": key, "mapping": nodes, "current_node": str(len(texts)), "update_time": at}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, value in files.items():
            archive.writestr(name, json.dumps(value))
    return buffer.getvalue()

"""The command line and HTTP reach each call of `Memory` and each argument, but for those listed here with a reason."""

from inspect import signature

from typer.main import get_command

from kgmem import Memory
from kgmem.interfaces.arguments import arguments, meaning
from kgmem.interfaces.cli import app

NOWHERE = {
    "close": "A command or a server closes its own memory.",
    "edit_block": "It takes a function. set_block writes a text.",
    "render": "It takes Python objects. context gives the same lines.",
    "reextract.on_progress": "It is a function.",
}
NO_COMMAND = {
    "add.roles": "A file is read as dialogue, which has only people and assistants.",
    "__init__.auth": "A password on a command line is visible to others. It comes from the environment.",
    "__init__.llm": "The environment names it, with its key.",
    "__init__.token_counter": "It is a function.",
    "__init__.embedder": "reembed stores the choice with the user.",
    "__init__.timezone": "configure stores it with the user.",
    "__init__.week_start": "configure stores it with the user.",
}
NO_ROUTE = {
    "__init__": "The options of `kgmem serve` hold for all its callers.",
    "sizes": "/metrics gives them.",
    "export.path": "The reply is the file. No caller names a path on the server.",
    "restore": "The file chooses whose memories are written, and may be of any size.",
    "copy_to": "No caller sends the server to another store.",
    "reembed": "No caller makes the server fetch and run a model.",
    "train": "It takes minutes, needs PyTorch and changes every user's search.",
    "roll_back_training": "It goes with train.",
    "cypher": "A query could read every user.",
    "browse": "It starts a program on the server's machine.",
    "remove_browsed": "It goes with browse.",
    "to_networkx": "It gives a Python object. history has the same versions.",
}

# Where a command or its option is not named like the call or its argument.
COMMANDS = {
    "__init__": "serve",
    "add_document": "add",
    "check": "doctor",
    "copy_to": "copy",
    "erase_user": "erase",
    "remove_browsed": "browse",
    "restore": "import",
    "roll_back_training": "train",
    "to_networkx": "export",
}
OPTIONS = {
    "fact_id": "fact",
    "host_tags": "host_tag",
    "message_id": "message",
    "messages": "text",
    "parameters": "param",
    "session_id": "session",
    "tags": "tag",
    "title": "document",
    "user_id": "user",
}

CALLS = {name: call for name, call in vars(Memory).items() if name == "__init__" or not name.startswith("_")}


def missing(offered):
    """The calls that are not among `offered`, and the arguments that are not among the names which it gives."""
    lacking = CALLS.keys() - offered.keys()
    for name in CALLS.keys() & offered.keys():
        _, *wanted = signature(CALLS[name]).parameters
        lacking |= {f"{name}.{argument}" for argument in wanted if argument not in offered[name]}
    return lacking


def test_the_command_line_reaches_every_call_and_argument():
    root, offered = get_command(app), {}
    for name in CALLS:
        if command := root.commands.get(COMMANDS.get(name, name.replace("_", "-"))):
            options = {option.name for option in (*command.params, *(root.params if name == "__init__" else ()))}
            offered[name] = options | {argument for argument, option in OPTIONS.items() if option in options}
    assert missing(offered) == NOWHERE.keys() | NO_COMMAND.keys()


def test_http_reaches_every_call_and_argument(client):
    document, offered = client.get("/openapi.json").json(), {}
    for path, item in document["paths"].items():
        [operation] = item.values()
        names = offered[path.removeprefix("/v1/")] = {given["name"] for given in operation.get("parameters", ())}
        if body := operation.get("requestBody"):
            schema = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            names.update(document["components"]["schemas"][schema]["properties"])
    assert missing(offered) == NOWHERE.keys() | NO_ROUTE.keys()


def test_each_argument_is_explained():
    routed = (call for name, call in CALLS.items() if name not in NOWHERE | NO_ROUTE)
    assert {name for call in routed for name in arguments(call) if not meaning(call, name)} == {"user_id", "path"}

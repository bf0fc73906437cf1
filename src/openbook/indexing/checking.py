"""Checks what a connector yields, and gives it the form in which it is stored and compared."""

from collections.abc import Iterable, Iterator

from openbook.connectors import Change, Checkpoint, Gone, Group, Item, Unreadable
from openbook.core.validation import checked_groups, checked_metadata, checked_name, principal
from openbook.errors import InputError
from openbook.text.words import well_formed


def checked_changes(changes: Iterable[object]) -> Iterator[Change]:
    """A fault in one item costs that item alone. Any other is an error, as nothing that follows can be trusted."""
    for change in changes:
        if isinstance(change, Item):
            yield _checked_item(change)
        elif isinstance(change, Group):
            yield _checked_group(change)
        elif isinstance(change, Gone | Unreadable) and isinstance(change.path, str):
            path = well_formed(change.path).strip("/")
            yield Gone(path) if isinstance(change, Gone) else Unreadable(path, str(change.reason))
        elif isinstance(change, Checkpoint) and isinstance(change.cursor, str | None):
            yield change
        else:
            raise InputError(
                f"The connector's `changes` gave a {type(change).__name__} that is not valid. Yield Item, Gone, "
                "Unreadable, Group or Checkpoint, with strings for paths and cursors."
            )


def _checked_item(item: Item) -> Item | Unreadable:
    if not isinstance(item.path, str) or not item.path.strip("/"):
        raise InputError(f"The connector listed an item with the path {item.path!r:.60}. Give each a path, as text.")
    try:
        checked_name(item.path, "a path")
        if not {"", ".", ".."}.isdisjoint(item.path.split("/")):
            raise InputError("A path has no empty part, and no `.` or `..`.")
        if not isinstance(item.revision, str) or not isinstance(item.url, str | None):
            raise InputError("Its `revision` and `url` must be strings.")
        metadata = checked_metadata(item.metadata, "this item")
    except InputError as error:
        return Unreadable(well_formed(item.path)[:4096].strip("/"), f"cannot be stored as it was listed. {error}")
    allow, permissions_error = None, item.permissions_error
    if item.allow is not None and permissions_error is None:
        try:
            allow = sorted({principal(name) for name in checked_groups(item.allow, "allow")})
        except InputError as error:
            permissions_error = str(error)
    return Item(item.path, item.revision, allow, metadata, item.url, permissions_error)


def _checked_group(group: Group) -> Group:
    members = group.members
    if isinstance(members, str) or not isinstance(members, Iterable):
        raise InputError(f"The members of the connector's group {group.name!r:.60} must be a list of names.")
    names = [principal(checked_name(name, "a group's name or member")) for name in (group.name, *members)]
    return Group(names[0], names[1:], group.needs_all)

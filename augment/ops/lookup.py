"""Finding an op by its name in a config, among Augscope's, the user's own, and those of Albumentations."""

from augment.core.errors import AugscopeError
from augment.ops.added import wrapped
from augment.ops.added.own import OWN_OPS
from augment.ops.declaration import OPS, Op


def find_op(name: str) -> Op | None:
    """A name never imports anything but Albumentations itself."""
    return OPS.get(name) or OWN_OPS.get(name) or (wrapped.wrapped_op(name) if name.startswith(wrapped.PREFIX) else None)


def op_named(name: str) -> Op:
    """For a step that was read before, perhaps in another process."""
    if op := find_op(name):
        return op
    raise AugscopeError(f'This process has no op "{name}". Declare it in a module that the process imports.')

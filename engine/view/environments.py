"""The helper process that lists the environments for the app's form."""

from gymdeck.engine.helper_process import Channel
from gymdeck.engine.tasks.built_in.registered import newest_ids
from gymdeck.engine.tasks.catalog import families


def environment_ids() -> list[str]:
    """Gymnasium's own come first, before a family's package registers any more."""
    own = newest_ids()
    return own + [env_id for family in families() for env_id in family.more_ids()]


def main(parent: Channel) -> None:
    parent.send(environment_ids())

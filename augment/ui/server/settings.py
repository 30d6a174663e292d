"""How this server was started."""

from dataclasses import dataclass, field

from augment.storage.source import Source

FIRST_PRESET = "starter"


@dataclass
class ServerSettings:
    source: Source = field(default_factory=lambda: Source("sample:photos"))
    pipeline: str | None = None
    """As the command line gave it, so it may name code to run."""
    hands_back_to: str | None = None
    """The file in which a notebook finds each change of the pipeline."""
    data_root: str | None = None
    """Set when serving others. Then there is a token too."""
    token: str | None = None
    host: str = "127.0.0.1"


SERVER = ServerSettings()

"""Recording a policy to MP4 or GIF, at natural speed."""

import itertools
import math
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import imageio_ffmpeg
import numpy as np

from gymdeck.engine.errors import InputError
from gymdeck.engine.policy.player import Player
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.runs.folder import Run

# GIF counts time in hundredths of a second, and viewers slow down frames shorter than two of them.
_GIF_FPS = 25
_PALETTE = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"


def record_video(run: Run, policy: Policy, path: Path, *, episodes: int = 1, seed: int = 0) -> list[float]:
    """Write the episodes with seeds from `seed` on, and return their scores."""
    suffix = path.suffix.lower()
    if suffix not in (".mp4", ".gif"):
        raise InputError(f"{path} must end in .mp4 or .gif.")
    path.parent.mkdir(parents=True, exist_ok=True)
    scores: list[float] = []
    with (
        closing(Player(run.config(), run.code)) as player,
        tempfile.TemporaryDirectory(".partial", ".", path.parent) as folder,
    ):
        stride = math.ceil(player.fps / _GIF_FPS) if suffix == ".gif" else 1

        def frames() -> Iterator[np.ndarray]:
            for episode in range(episodes):
                for moment in player.play(policy, seed + episode):
                    if moment.step % stride == 0 or moment.over:
                        yield player.frame()
                scores.append(moment.score)

        draft = Path(folder).absolute() / f"video{suffix}"
        _encode(draft, frames(), player.fps / stride)
        draft.replace(path)
    return scores


def _encode(path: Path, frames: Iterator[np.ndarray], fps: float) -> None:
    first = next(frames)
    if path.suffix == ".gif":
        options = {
            "codec": "gif",
            "pix_fmt_out": "pal8",
            "macro_block_size": 1,
            "output_params": ["-vf", _PALETTE],
        }
    else:
        options = {"macro_block_size": 2, "output_params": ["-preset", "veryfast", "-crf", "20"]}
    size = first.shape[1::-1]
    writer = imageio_ffmpeg.write_frames(str(path), size, fps=fps, quality=None, ffmpeg_log_level="error", **options)
    with closing(writer):
        writer.send(None)
        for frame in itertools.chain([first], frames):
            writer.send(np.ascontiguousarray(frame))

"""Recording a policy to MP4 or GIF, at natural speed."""

import itertools
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.notices import cut_notice
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.export.destination import FINAL_VIDEO, check_output
from gymdeck.engine.policy.player import Moment, Player
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.words import duration

# GIF counts time in hundredths of a second, and viewers slow down frames shorter than two of them.
_GIF_FPS = 25
_SECONDS_WITHOUT_LIMIT = 120
_PALETTE = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
_OPTIONS = {
    ".gif": f"-vcodec gif -pix_fmt pal8 -vf {_PALETTE}",
    # H.264 needs even sides.
    ".mp4": "-vcodec libx264 -pix_fmt yuv420p -vf scale=ceil(iw/2)*2:ceil(ih/2)*2 -preset veryfast -crf 20",
}


class Video(NamedTuple):
    scores: list[float]
    notices: list[str]


def record_video(
    run: Run,
    policy: Policy,
    path: Path,
    *,
    episodes: int = 1,
    seed: int = 0,
    config: Config | None = None,
    code: Path | None = None,
) -> Video:
    """Write the episodes with seeds from `seed` on. `config` and `code` take the place of the run's own."""
    suffix = path.suffix.lower()
    if suffix not in (".mp4", ".gif"):
        raise InputError(f"{path} must end in .mp4 or .gif.")
    # The closing video is one of the run's own files, which only its worker writes.
    if not (path == run.path / FINAL_VIDEO and run.status().pid == os.getpid()):
        check_output(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    ends: list[Moment] = []
    with (
        closing(Player(config or run.config().for_evaluation(), code or run.code)) as player,
        tempfile.TemporaryDirectory(".partial", ".", path.parent) as folder,
    ):
        stride = math.ceil(player.fps / _GIF_FPS) if suffix == ".gif" else 1
        shown = _SECONDS_WITHOUT_LIMIT * player.fps if player.has_no_limit(policy) else math.inf

        def frames() -> Iterator[np.ndarray]:
            for episode in range(episodes):
                for moment in player.play(policy, seed + episode):
                    if moment.steps <= shown and (moment.steps % stride == 0 or moment.over):
                        yield player.frame()
                ends.append(moment)

        draft = Path(folder).absolute() / f"video{suffix}"
        _encode(draft, frames(), player.fps / stride)
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    notices = cut_notice(ends)
    if any(end.steps > shown for end in ends):
        part = f"The video shows the first {duration(_SECONDS_WITHOUT_LIMIT)} of an episode that has no time limit."
        notices.insert(0, part)
    return Video([end.score for end in ends], notices)


def _encode(path: Path, frames: Iterator[np.ndarray], fps: float) -> None:
    """imageio's own writer is of no use here, because it ignores how ffmpeg ended."""
    first = next(frames)
    height, width = first.shape[:2]
    source = f"-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {Fraction(fps).limit_denominator()} -i -"
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *source.split(), *_OPTIONS[path.suffix].split(), str(path)]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True)
        assert process.stdin
        try:
            # A closed pipe means that ffmpeg has ended, and its status says why.
            with suppress(BrokenPipeError), process.stdin:
                for frame in itertools.chain([first], frames):
                    process.stdin.write(frame.tobytes())
        finally:
            status = process.wait()
        log.seek(0)
        # Some versions report a failed write and still exit with 0.
        errors = log.read().decode(errors="replace").strip().splitlines()
    if status or errors:
        raise RunError(f"ffmpeg could not write the video: {errors[-1] if errors else f'status {status}'}.")

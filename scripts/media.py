"""Make the README's pictures and the walker that ships, from one real run: python -m scripts.media

Needs tmux. It presses `w` in the app, which is `gymdeck train walker`.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from imageio_ffmpeg import get_ffmpeg_exe

from benchmarks.harness import call, wait_for
from gymdeck.engine.config.presets import TRAINED_WALKER
from gymdeck.engine.runs.home import Home
from scripts.terminal_picture import Terminal, paint

MEDIA = Path(__file__).parents[1] / "docs" / "media"


def main(folder: Path) -> None:
    home, terminal = Home(folder / "runs"), Terminal(folder / "tmux")
    MEDIA.mkdir(exist_ok=True)
    terminal.open(128, 34, folder, "--home", "runs")
    while "Teach a robot" not in terminal.text():
        time.sleep(0.1)
    terminal.press("w")
    while not home.names():
        time.sleep(0.1)
    run = home.run(home.names()[0])
    wait_for(run, lambda status: (status.best_return or 0) > 280)
    time.sleep(3)
    paint(terminal.capture()).save(MEDIA / "app.png", optimize=True)
    terminal.press("q")
    assert wait_for(run, lambda status: status.state == "finished").solved
    call(home, "video", run.name, "-o", folder / "walker.mp4")
    shrink = ("-t", "8", "-vf", "fps=25,scale=360:-1,split[a][b];[a]palettegen=32[p];[b][p]paletteuse=dither=none")
    subprocess.run(
        [get_ffmpeg_exe(), "-v", "error", "-y", "-i", folder / "walker.mp4", *shrink, MEDIA / "walker.gif"], check=True
    )
    TRAINED_WALKER.mkdir(parents=True, exist_ok=True)
    # The origin marks the folder as a run.
    for file in (run.config_file, run.best_file, run.origin_file):
        shutil.copyfile(file, TRAINED_WALKER / file.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

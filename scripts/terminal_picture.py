"""Running the app in tmux, and painting what that terminal shows."""

import functools
import shlex
import subprocess
import sys
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from rich.console import Console
from rich.text import Text

WIDTH, HEIGHT = 8, 16
_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_QUARTERS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
_BRAILLE = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


class Terminal:
    def __init__(self, socket: Path) -> None:
        self._socket = socket

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self._socket), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def open(self, columns: int, rows: int, folder: Path, *arguments: str) -> None:
        command = shlex.join(["env", "COLORTERM=truecolor", sys.executable, "-m", "gymdeck", *arguments])
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), "-c", str(folder), command)

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def capture(self) -> str:
        """The screen with its colours, for `paint`."""
        return self.tmux("capture-pane", "-p", "-e", "-N")


def paint(capture: str) -> Image.Image:
    console = Console()
    lines = Text.from_ansi(capture.removesuffix("\n")).split("\n", allow_blank=True)
    image = Image.new("RGB", (WIDTH * max(map(len, lines)), HEIGHT * len(lines)))
    for row, line in enumerate(lines):
        column = 0
        for text, style, _ in line.render(console):
            front = tuple(style.color.get_truecolor()) if style and style.color else (220, 220, 220)
            back = tuple(style.bgcolor.get_truecolor()) if style and style.bgcolor else (0, 0, 0)
            colours = (back, front) if style and style.reverse else (front, back)
            for letter in text:
                image.paste(_cell(letter, *colours, bool(style and style.bold)), (column * WIDTH, row * HEIGHT))
                column += 1
    return image


@functools.cache
def _cell(letter: str, front: tuple[int, ...], back: tuple[int, ...], bold: bool) -> Image.Image:
    """Blocks and dots fill their cell exactly, as terminals draw them."""
    image = Image.new("RGB", (WIDTH, HEIGHT), back)
    pen = ImageDraw.Draw(image)
    if letter in _QUARTERS:
        for bit in range(4):
            x, y = bit % 2 * WIDTH // 2, bit // 2 * HEIGHT // 2
            if _QUARTERS.index(letter) >> bit & 1:
                pen.rectangle((x, y, x + WIDTH // 2 - 1, y + HEIGHT // 2 - 1), front)
    elif "▁" <= letter <= "▇":
        pen.rectangle((0, HEIGHT - (ord(letter) - 0x2580) * HEIGHT // 8, WIDTH, HEIGHT), front)
    elif "\u2800" <= letter <= "\u28ff":
        for bit, (x, y) in enumerate(_BRAILLE):
            if ord(letter) >> bit & 1:
                pen.rectangle((1 + 4 * x, 1 + 4 * y, 2 + 4 * x, 2 + 4 * y), front)
    else:
        pen.text((0, 13), letter, front, _font(bold), anchor="ls")
    return image


@functools.cache
def _font(bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_FONTS / f"DejaVuSansMono{'-Bold' * bold}.ttf", 13.3)

"""Running LibreOffice, and saying how to install it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

from vera_retriever.documents.options import Unreadable
from vera_retriever.temporary import TemporaryFolder

TIME_LIMIT = 300
_ELSEWHERE = ("/Applications/LibreOffice.app/Contents/MacOS", r"C:\Program Files\LibreOffice\program")
_CLIENTS = "ucb.Configuration/ContentProviders/Local/SecondaryKeys/Office/ProviderData"
_NEVER = {
    "Office.Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
        "BlockUntrustedRefererLinks": "true",
        "DisableActiveContent": "true",
    },
    "Office.Writer/Content/Update": {"Link": "2", "Field": "false", "Chart": "false"},
    "Office.Calc/Content/Update": {"Link": "1"},
    "Office.Calc/Formula/Load": {"OOXMLRecalcMode": "1", "ODFRecalcMode": "1"},
    # Some pictures are fetched despite all that, so it loses its clients for HTTP, WebDAV, FTP and CMIS.
    **{f"{_CLIENTS}/Provider{n}": {"ServiceName": ""} for n in "3 4 4a 6 12 12a 12b 43".split()},
}
"""Run no macro, follow no link and recalculate nothing."""


def convert(data: bytes, suffix: str, import_filter: str, target: str) -> bytes:
    """`data` as a file with the extension `target`. Each call has a process and a profile of its own."""
    program = shutil.which("soffice") or shutil.which("soffice", path=os.pathsep.join(_ELSEWHERE))
    if program is None:
        raise Unreadable(
            f"it needs LibreOffice, which is not installed; install it with: {_install_command()}"
        )
    with closing(TemporaryFolder()) as folder:
        profile, source = folder.path / "profile", folder.path / f"in{suffix}"
        _write_settings(profile / "user" / "registrymodifications.xcu")
        source.write_bytes(data)
        command = [program, f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
        command += [f"--infilter={import_filter}", "--convert-to", target, "--outdir", "out", source.name]
        _run(command, folder.path)
        if (result := folder.path / "out" / f"in.{target}").exists():
            return result.read_bytes()
    raise Unreadable(
        "it is damaged or protected by a password, or LibreOffice lacks the part that opens it "
        f"({_install_command()})"
    )


def _write_settings(path: Path) -> None:
    items = "".join(
        f'<item oor:path="/org.openoffice.{group}">'
        f'<prop oor:name="{name}"><value>{value}</value></prop></item>'
        for group, settings in _NEVER.items()
        for name, value in settings.items()
    )
    path.parent.mkdir(parents=True)
    path.write_text(f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>')


def _run(command: list[str], folder: Path) -> None:
    quiet = subprocess.DEVNULL
    scratch = dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(folder))
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | scratch,
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    ) as process:
        try:
            process.wait(TIME_LIMIT)
        except subprocess.TimeoutExpired:
            raise Unreadable(f"LibreOffice took over the limit of {TIME_LIMIT} s; save it as PDF") from None
        finally:
            if process.poll() is None:
                _end(process.pid)


def _end(launcher: int) -> None:
    """`soffice` only starts the real program."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/f", "/t", "/pid", str(launcher)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(launcher, signal.SIGKILL)


def _install_command() -> str:
    if sys.platform == "darwin":
        return "brew install --cask libreoffice"
    if sys.platform == "win32":
        return "winget install TheDocumentFoundation.LibreOffice"
    return "sudo apt install libreoffice-writer libreoffice-calc libreoffice-impress"

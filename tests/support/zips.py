import io
import warnings
import zipfile


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    """A zip of (name, content) pairs. A name may come twice."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive, warnings.catch_warnings(action="ignore"):
        for name, content in members:
            archive.writestr(name, content)
    return buffer.getvalue()

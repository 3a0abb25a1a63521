"""Documents that are zip archives, and would otherwise read as packages with no headers."""

import zipfile

# Office Open XML. NuGet packages have a [Content_Types].xml too, so the main part decides.
_MAIN_PARTS = {
    "word/document": "a Word document",
    "xl/workbook": "an Excel workbook",
    "ppt/presentation": "a PowerPoint presentation",
    "visio/document": "a Visio drawing",
}
# OpenDocument and EPUB state their media type in a file of its own.
_MEDIA_TYPES = {
    b"application/vnd.oasis.opendocument.": "an OpenDocument file",
    b"application/epub+zip": "an EPUB book",
}


def document_kind(archive: zipfile.ZipFile) -> str | None:
    """As `a Word document`. None for an archive that is no document, though it may hold one."""
    names = archive.namelist()
    if "[Content_Types].xml" in names:
        return next(
            (kind for part, kind in _MAIN_PARTS.items() if any(n.startswith(part) for n in names)), None
        )
    if "mimetype" in names:
        with archive.open("mimetype") as content:
            stated = content.read(100)
        return next((kind for start, kind in _MEDIA_TYPES.items() if stated.startswith(start)), None)
    return None

"""A document is no package, though it is a zip archive."""

import zipfile

import pytest

from hipship import audit
from hipship.errors import InputError
from hipship.options import Limits
from hipship.packages.opening import verify_packages
from tests.support.packaging import hipship, make_deb, write_tree

TYPES = {"[Content_Types].xml": "<Types/>", "_rels/.rels": "<Relationships/>"}
DOCUMENTS = {
    "a Word document": TYPES | {"word/document.xml": "<document/>"},
    "an Excel workbook": TYPES | {"xl/workbook.bin": ""},
    "a PowerPoint presentation": TYPES | {"ppt/presentation.xml": "<presentation/>"},
    "an OpenDocument file": {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": ""},
    "an EPUB book": {"mimetype": "application/epub+zip", "META-INF/container.xml": ""},
}
HEADER = {"include/k.h": "int k();\n"}
FORMS = "Give an RPM, a DEB, a tar or zip archive, or a file list"


def zipped(out, files):
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_an_upload_of_a_document_is_refused_whatever_its_name(tmp_path, kind):
    with pytest.raises(InputError, match=f"k-1.0.zip is refused: it is {kind}. {FORMS}"):
        verify_packages([zipped(tmp_path / "k-1.0.zip", DOCUMENTS[kind])], Limits())


def test_the_command_says_what_wrong_input_is_and_what_it_takes(tmp_path):
    old = zipped(tmp_path / "old.zip", HEADER)
    (tmp_path / "hello").write_text("hello\n")
    word = zipped(tmp_path / "notes.docx", DOCUMENTS["a Word document"])
    for wrong, what in ((word, "it is a Word document"), (tmp_path / "hello", "it is not a file list")):
        done = hipship("audit", old, wrong)
        said = " ".join(done.stderr.split())
        assert (done.returncode, what in said, FORMS in said) == (2, True, True), said


@pytest.mark.parametrize("files", [{}, {"README": "k"}, {"share/doc/k/word/document.xml": ""}])
def test_a_package_that_was_emptied_is_audited(tmp_path, files):
    report = audit(zipped(tmp_path / "old.zip", HEADER), zipped(tmp_path / "new.zip", files))
    assert "k.h" in [finding.subject for finding in report.findings if finding.fails_gate]


def test_a_nuget_package_is_no_document(tmp_path):
    assert audit(None, zipped(tmp_path / "k.nupkg", TYPES | HEADER)).new.headers == 1


def test_release_notes_in_a_folder_of_packages_are_skipped(tmp_path):
    make_deb(write_tree(tmp_path / "tree/usr", HEADER).parent, tmp_path / "dist/k.deb")
    zipped(tmp_path / "dist/notes.docx", DOCUMENTS["a Word document"])
    assert audit(None, tmp_path / "dist").new.packages == [{"name": "lib", "version": "1.0"}]

"""An archive without what LibreOffice would follow, recalculate or reveal, whatever its settings say."""

import io
import re
import zipfile
from typing import TYPE_CHECKING

from vera_retriever.documents.formats.archives import Part, attribute, tag_of, unzipped

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_OUTSIDE = re.compile(r"[:\\%]|^\s*/|\.\.")
_SOURCES = (
    "section-source",
    "table-source",
    "cell-range-source",
    "dde-source",
    "dde-links",
    "floating-frame",
)
_REMOVED = "removed"


def self_contained(data: bytes) -> bytes:
    """For OpenDocument and PowerPoint files."""
    from lxml import etree

    output = io.BytesIO()
    with unzipped(data) as archive, zipfile.ZipFile(output, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            part = Part(archive, name)
            if name.endswith((".rels", "content.xml", "styles.xml")) and archive.getinfo(name).file_size:
                root = part.xml()
                for node in list(root.iter("{*}*")):
                    _unlink(node)
                etree.strip_elements(root, _REMOVED, with_tail=False)
                copy.writestr(name, etree.tostring(root))
            else:
                copy.writestr(name, part.read())
    return output.getvalue()


def _unlink(node: Element) -> None:
    tag = tag_of(node)
    for key, value in node.items():
        is_formula = key.endswith("}formula") and tag.endswith("table-cell")
        if is_formula or (key.endswith("}href") and _OUTSIDE.search(value)):
            del node.attrib[key]
    if node.get("TargetMode") == "External":
        node.set("Target", "")
    elif tag == "hidden-paragraph" and attribute(node, "is-hidden") == "true":
        next(node.iterancestors("{*}p", "{*}h"), node).tag = _REMOVED
    elif tag in _SOURCES or (
        tag in ("section", "hidden-text")
        and (attribute(node, "display") == "none" or attribute(node, "is-hidden") == "true")
    ):
        node.tag = _REMOVED

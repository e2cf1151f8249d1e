"""Made `a645cfc.tar.xz`. Run it in an empty folder, with that commit's code on PYTHONPATH."""

import shutil
from pathlib import Path

import pymupdf

from vera_retriever import VERAIndex
from vera_retriever.model import profiles

pdf = pymupdf.open()
pdf.new_page().insert_text((72, 100), "The harbour board was sued over a mining lease.")
page = pdf.new_page()
for line, cells in enumerate([("Cargo", "2023", "2024"), ("Timber", "310", "355"), ("Salt", "120", "98")]):
    for column, cell in enumerate(cells):
        page.insert_text((72 + 120 * column, 100 + 18 * line), cell)
pdf.set_page_labels([{"startpage": 0, "style": "r", "firstpagenum": 1}])

index = VERAIndex("stored/index.vera")
index.add(pdf.tobytes(), source="harbour.pdf", metadata={"year": 2024, "tags": ["cargo", "Größe"]})
index.add_text("The night ferry leaves at 23:40.", source="timetable", metadata={"year": 2025})

shipped = profiles.HeadProfile.load(Path(profiles.__file__).with_name("SmolVLM-256M-Instruct.json"))
shipped.save("stored/heads.json")
shutil.make_archive("a645cfc", "xztar", "stored", owner="root", group="root")

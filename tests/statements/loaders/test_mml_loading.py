import io
import lzma
import tarfile
from random import Random

import pytest

from conjecture.errors import InputError
from conjecture.statements.core import logic
from conjecture.statements.core.source import Source
from conjecture.statements.loaders import fetch
from conjecture.statements.loaders.fetch import fetch_mizar
from conjecture.statements.loaders.mml_files import read_mml_files
from conjecture.statements.loading import load_library
from conjecture.statements.syntax import tptp
from conjecture.statements.syntax.export import FirstOrderTranslator
from conjecture.statements.verification import verify_statements

_SET = '<Typ kind="M" nr="1"><Cluster/></Typ>'
_TWO = f"<ArgTypes>{_SET}{_SET}</ArgTypes>"
_SIGNATURE = '<Signature><ArticleID name="HIDDEN"/></Signature>'
_IN = '<Pred kind="R" nr="2"><Var nr="1"/><Var nr="1"/></Pred>'
TINY_MML = {
    "mml.ini": "MMLVersion=4.181",
    "mml.lar": "tiny",
    "mml.vct": "#HIDDEN\nR2\nR<>\nRin\n",
    "prel/h/hidden.dco": f"""<Constructors><Signature/><ConstrCounts>
        <ConstrCount kind="M" nr="1"/><ConstrCount kind="R" nr="2"/></ConstrCounts>
        <Constructor kind="M" nr="1"/><Constructor kind="R" nr="1"/>
        <Constructor kind="R" nr="2">{_TWO}</Constructor></Constructors>""",
    "prel/h/hidden.dno": f"""<Notations>{_SIGNATURE}
        <Vocabularies><Vocabulary><ArticleID name="HIDDEN"/></Vocabulary></Vocabularies>
        <Pattern constrkind="R" constrnr="2"><Format kind="R" symbolnr="3" leftargnr="1"/>{_TWO}
        <Visible><Int x="1"/><Int x="2"/></Visible></Pattern></Notations>""",
    "prel/t/tiny.the": f"""<Theorems>{_SIGNATURE}<Theorem kind="T"><Verum/></Theorem>
        <Theorem kind="T"><For>{_SET}<Not>{_IN}</Not></For></Theorem></Theorems>""",
}


def build_archive(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"MML-main/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return stream.getvalue()


def get_verdicts(text, library):
    return [result.verdict for result in verify_statements(text, library=library, timeout=4)]


def test_an_mml_is_read_from_a_directory(write_file, tmp_path):
    for name, text in TINY_MML.items():
        write_file(name, text)
    (result,) = verify_statements("not y in y", library=tmp_path)
    assert (result.verdict, result.premises) == ("known", ["t2_tiny"])
    write_file("prel/t/tiny.the", "<Theorems>")
    with pytest.raises(InputError, match=r"tiny\.the is damaged"):
        load_library(tmp_path)


def test_fetching_keeps_only_the_pinned_mml(server, monkeypatch, tmp_path):
    monkeypatch.setenv("CONJECTURE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CONJECTURE_MIZAR_URL", f"{server.url}/mml.tar.gz")
    with pytest.raises(InputError, match="conjecture fetch mizar"):
        load_library("mizar")
    valid_archive = build_archive(TINY_MML | {"../../prel/escape.the": ""})
    server.pages["/mml.tar.gz"] = valid_archive
    with pytest.raises(InputError, match="checksum"):
        fetch_mizar()
    files = {name.rpartition("/")[2]: text.encode() for name, text in TINY_MML.items()}
    checksum = fetch.compute_content_checksum(files | {"escape.the": b""})
    monkeypatch.setattr(fetch, "CONTENT_SHA256", checksum)
    path = fetch_mizar()
    edited = build_archive(TINY_MML | {"../../prel/escape.the": " "})
    for invalid_archive in (
        b"<html>",
        valid_archive[:300],
        edited,
        build_archive(TINY_MML | {"mml.ini": "MMLVersion=5.1"}),
    ):
        server.pages["/mml.tar.gz"] = invalid_archive
        with pytest.raises(InputError, match=server.url):
            fetch_mizar()
    assert path.read_bytes() == valid_archive
    assert get_verdicts("not y in y", "mizar") == ["known"]
    assert not list(tmp_path.rglob("escape*"))


def test_the_pinned_checksum_is_that_of_the_published_mml(data):
    files = read_mml_files(data / "mizar" / "mml-4.181.tar.xz")
    assert fetch.compute_content_checksum(files) == fetch.CONTENT_SHA256


def test_a_flexary_conjunction_means_its_expansion(tmp_path):
    expansion = f"<For>{_SET}<Not>{_IN}</Not></For>"
    flexary = f'<FlexFrm><Verum/><Verum/><Num nr="1"/><Num nr="2"/>{expansion}</FlexFrm>'
    theorems = TINY_MML["prel/t/tiny.the"].replace(expansion, flexary)
    assert "FlexFrm" in theorems
    path = tmp_path / "mml.tar.gz"
    path.write_bytes(
        build_archive(TINY_MML | {"mml.ini": "MMLVersion=5.1", "prel/t/tiny.the": theorems})
    )
    assert get_verdicts("not y in y", path) == ["known"]


def test_the_decoder_agrees_with_the_mptp_export(mml, data):
    with lzma.open(data / "mizar" / "mizar40.p.xz", "rt") as stream:
        lines = [line for line in stream if line.startswith("fof(t")]
    compared_count = 0
    for line in Random(0).sample(lines, 50):
        (entry,) = tptp.EntryReader().read_source(Source(line))
        if not any(name[:2] in ("a_", "o_") for name in logic.collect_symbols(entry.formula)):
            actual = FirstOrderTranslator(mml.library)(mml.library.get_fact(entry.name).formula)
            expected = FirstOrderTranslator(mml.library)(
                mml.language.elaborate_tptp(entry.formula, entry.source)
            )
            assert logic.collect_symbols(actual) == logic.collect_symbols(expected), entry.name
            compared_count += 1
    assert compared_count > 40

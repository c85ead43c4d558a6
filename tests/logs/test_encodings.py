"""Invented activity names, as Excel saves them in the code page of each language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.errors import InputError
from shaining.logs.reading import read_log

EXPORTS = {
    "fr-claims": ("cp1252", ["Réception du sinistre", "Expertise à domicile", "Règlement", "Clôture"]),
    "fr-orders": ("cp1252", ["Commande créée", "Préparation", "Expédition", "Livrée"]),
    "fr-one-accent": ("cp1252", ["Saisie", "Contrôle", "Paiement"]),
    "fr-grave": ("cp1252", ["Pièce jointe", "Mise à jour", "Accès accordé"]),
    "fr-ligature": ("cp1252", ["Mise en œuvre", "Contrôle d’accès", "Coût > 200 €"]),
    "fr-capitals": ("cp1252", ["CRÉATION", "ÉTUDE", "DÉCISION", "ARRÊT"]),
    "fr-hospital": ("cp1252", ["Arrivée", "Médecin", "Hôpital de jour", "Reçu", "Sortie"]),
    "fr-quotes": ("cp1252", ["Statut « validé »", "Enquête", "Dépôt n° 2"]),
    "fr-one-grave": ("cp1252", ["Appel", "Problème", "Fin"]),
    "de-orders": ("cp1252", ["Auftrag prüfen", "Rückfrage", "Lieferung bestätigt", "Schließen"]),
    "de-one-umlaut": ("cp1252", ["Eingang", "Prüfung", "Zahlung"]),
    "de-sharp-s": ("cp1252", ["Maßnahme", "Außendienst", "Ende"]),
    "de-capitals": ("cp1252", ["ÄNDERUNG", "ÜBERGABE", "LÖSCHUNG"]),
    "de-quotes": ("cp1252", ["Status „geprüft“", "Gebühr 5 €", "Größe ändern – Büro"]),
    **{
        name: ("cp1252", ["Open", name, "Close"])
        for name in (
            *("Check client’s file", "Pay – late", "Pay £5", "Fee (£)", "½ day", "§ 5", "“Urgent”", "Wait…"),
            *("Pay £5–£10", "Pay “£5”", "Pay £k", "Dose in µg", "± 5"),
            *("Cliënt informeren", "Geïnformeerd", "Coördinatie", "Attività", "Così", "Più tardi", "È ok"),
        )
    },
    "es": ("cp1252", ["Recepción", "Diseño", "Envío", "Revisión técnica"]),
    "pt": ("cp1252", ["Aprovação", "Emissão", "Análise de crédito"]),
    "sv": ("cp1252", ["Ärende öppnat", "Åtgärd", "Stängd"]),
    "pl": ("cp1250", ["Przyjęcie zgłoszenia", "Płatność", "Wysyłka zamówienia", "Zamknięcie"]),
    "cs": ("cp1250", ["Přijetí žádosti", "Ověření", "Schválení", "Uzavření případu"]),
    "tr": ("cp1254", ["Başvuru alındı", "Değerlendirme", "Ödeme yapıldı"]),
    "ru": ("cp1251", ["Приём заявки", "Проверка документов", "Оплата", "Закрытие"]),
    "el": ("cp1253", ["Παραλαβή αίτησης", "Έλεγχος", "Πληρωμή"]),
    "ja": ("cp932", ["注文の受付", "在庫を確認", "出荷", "請求書の発行"]),
    "ja-windows": ("cp932", ["①注文の受付", "髙橋の確認", "ポイント", "表"]),
    "ko": ("cp949", ["주문 접수", "결제 완료"]),
    "th": ("cp874", ["รับคำสั่งซื้อ", "ชำระเงิน"]),
    "zh": ("gbk", ["提交申请", "部门审批", "财务付款", "流程结束"]),
    "utf8": ("utf-8", ["Saisie", "Contrôle", "Paiement"]),
    "utf8-bom": ("utf-8-sig", ["Saisie", "Contrôle", "Paiement"]),
    "utf16": ("utf-16", ["Saisie", "Contrôle", "Paiement"]),
    "utf32": ("utf-32", ["Saisie", "Contrôle", "Paiement"]),
    "utf8-symbol": ("utf-8", ["20 °C", "ok"]),
    "utf8-emoji": ("utf-8", ["done ✅", "ok"]),
}


def export(names, n_cases):
    steps = list(enumerate(names))
    rows = [f"{case};{name};18.03.2024 09:{at:02};12,50" for case in range(n_cases) for at, name in steps]
    return "\r\n".join(["Case ID;Activity;Timestamp;Amount", *rows, ""])


@pytest.mark.parametrize("language", EXPORTS)
def test_an_excel_export_keeps_its_letters(read, language):
    encoding, names = EXPORTS[language]
    for n_cases in (1, 5, 300):
        assert read(export(names, n_cases).encode(encoding))[0].variants() == [(tuple(names), n_cases)]


@given(st.text("aäéñßøłč€°µ№я审한✅", min_size=1, max_size=3))
def test_utf8_is_never_taken_for_another_encoding(read, name):
    assert read(export([name], 1))[0].activities == (name,)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_first_accent_may_come_after_megabytes_of_ascii(read, encoding):
    text = export(["x" * 1000], 1500) + "1;Contrôle;18.03.2024 10:00;1\r\n"
    assert "Contrôle" in read(text.encode(encoding))[0].activities


@pytest.mark.parametrize("shift", range(3))
@pytest.mark.parametrize(
    ("encoding", "name"), [("utf-8", "审" * 1000), ("gbk", "提交申请" * 400)], ids=["utf-8", "gbk"]
)
def test_a_letter_may_straddle_the_end_of_the_sample(read, shift, encoding, name):
    assert read((" " * shift + export([name], 1100)).encode(encoding))[0].activities == (name,)


def test_a_pound_in_every_row_does_not_spoil_a_late_accent(read):
    text = export(["£ " + "x" * 1000], 3500) + "1;Problème;18.03.2024 10:00;1\r\n"
    assert read(text.encode("cp1252"))[0].activities == ("Problème", "£ " + "x" * 1000)


def test_utf8_with_rows_of_another_encoding_is_refused(read):
    with pytest.raises(InputError, match="mixes encodings"):
        read(export(["Prüfung"], 1).encode() + "2;Prüfung;18.03.2024 10:00;1\r\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("case,activity,Coût\n1,Open,Zoë\n1,Cliënt,Zoë\n", "'Cliënt'"),
        ("case,activity,Coût\n1,Open,Zoë\n", "'Coût'"),
        ("case,activity,clerk\n1,Open,Zoë\n", "No activity or column name"),
    ],
)
def test_a_guessed_encoding_is_shown_with_a_name_and_no_other_cell(read, tmp_path, text, shown):
    (path := tmp_path / "log.csv").write_text(text, "cp1252")
    with pytest.warns(UnicodeWarning, match=f"guessed to be cp1252.*{shown}.*set encoding") as warned:
        log = read_log(path)
    (note,) = (str(warning.message) for warning in warned)
    assert note in read(path.read_bytes())[1].notes and "Zoë" not in note
    assert read_log(path, encoding="cp1252") == log
    assert "guessed" not in str(read(text)[1].notes + read(text.encode("utf-16"))[1].notes)


def test_the_encoding_option_decides(read):
    content = export(["Prüfung"], 1).encode("cp850")
    log, reading = read(content, encoding="IBM850")
    assert (log.activities, reading.encoding) == (("Prüfung",), "cp850")
    for encoding, message in (("utf-8", "not utf-8 text"), ("klingon", "unknown"), ("zlib", "unknown")):
        with pytest.raises(InputError, match=message):
            read(content, encoding=encoding)

"""Kinds, fits and reasons in other languages, decided title by title."""

# ruff: noqa: E501

import pytest
from catalog.shops import fitted, listed, orders

KINDS = ["tent", "sleeping bag", "dog lead", "pet collar", "shampoo", "conditioner"]
TITLES = {
    "de": "Kuppelzelt für 2 Personen|Daunenschlafsack Polar|Hundeleinen aus Leder|Hundehalsband rot|Shampoo für trockenes Haar|Haarspülung mit Arganöl",
    "fr": "Tente de camping 2 places|Sac de couchage en duvet|Laisses pour chien en cuir|Collier rouge pour chien|Shampooing cheveux secs|Après-shampooing à l'argan",
    "es": "Tienda de campaña para 2 personas|Saco de dormir de plumas|Correas de cuero para perros|Collar rojo para perro|Champú para cabello seco|Acondicionador con argán",
    "it": "Tenda da campeggio 2 posti|Sacco a pelo in piuma|Guinzagli in pelle per cani|Collare rosso per cane|Shampoo per capelli secchi|Balsamo per capelli all'argan",
    "pt": "Barraca de camping para 2 pessoas|Saco de dormir de penas|Guia de couro para cachorro|Coleira vermelha para cachorro|Xampu para cabelo seco|Condicionador com argan",
    "nl": "Koepeltent voor 2 personen|Donzen slaapzak|Hondenriem van leer|Hondenhalsband rood|Shampoo voor droog haar|Crèmespoeling met arganolie",
    "pl": "Namiot turystyczny 2-osobowy|Śpiwór puchowy|Smycz skórzana dla psa|Obroża czerwona dla psa|Szampon do włosów suchych|Odżywka do włosów z arganem",
    "cs": "Stan pro 2 osoby|Péřový spací pytel|Kožené vodítko pro psy|Červený obojek pro psy|Šampon na suché vlasy|Kondicionér na vlasy s arganem",
    "ro": "Cort de camping pentru 2 persoane|Sac de dormit cu puf|Lesă din piele pentru câini|Zgardă roșie pentru câini|Șampon pentru păr uscat|Balsam de păr cu argan",
    "sv": "Kupoltält för 2 personer|Dunsovsäck Polar|Hundkoppel i läder|Hundhalsband rött|Schampo för torrt hår|Hårbalsam med arganolja",
    "tr": "2 Kişilik Kamp Çadırı|Kaz Tüyü Uyku Tulumu|Deri Köpek Gezdirme Kayışı|Kırmızı Köpek Boyun Tasması|Kuru Saçlar İçin Şampuan|Argan Yağlı Saç Kremi",
    "ru": "Палатка туристическая двухместная|Пуховый спальный мешок|Поводки кожаные для собак|Ошейник красный для собак|Шампунь для сухих волос|Кондиционер для волос с арганой",
    "ja": "2人用ドームテント|ダウン寝袋 冬用|犬用リード 本革|犬用首輪 レッド|乾燥髪用シャンプー|アルガンヘアコンディショナー",
    "zh": "双人露营帐篷|冬季羽绒睡袋|真皮狗牵引绳|红色狗项圈|干性发质洗发水|摩洛哥油护发素",
}  # fmt: skip
WRITTEN = ["de", "fr", "es", "it", "pt", "nl"]


@pytest.mark.parametrize("language", TITLES)
def test_titles_alone_give_kinds_lists_and_no_english_reason(language):
    titles = TITLES[language].split("|")
    model = fitted(*titles)
    assert [model.product(title).kind for title in titles] == KINDS
    assert listed(model, titles[0]) == [titles[1]]
    english = fitted(*titles, config={"reasons": {"language": "en"}}).recommend(titles[0])[0].reason
    reason = model.recommend(titles[0])[0].reason
    assert english and reason != english and bool(reason) == (language in WRITTEN)


def test_each_title_of_a_mixed_catalog_is_read_in_its_own_language():
    titles = [TITLES[language].split("|")[at] for at, language in enumerate(["de", "pl", "es", "ru"])]
    model = fitted(*titles, "Daily Shampoo", "Daily Conditioner")
    assert [model.product(title).kind for title in titles] == KINDS[:4]


def test_one_foreign_title_changes_no_other_list():
    titles = [f"{thing} {colour}" for thing in ("Tent", "Sleeping Bag", "Head Torch") for colour in ("Red", "Blue")]
    plain, mixed = fitted(*titles), fitted(*titles, "Eau de Toilette")
    assert [listed(plain, title) for title in titles] == [listed(mixed, title) for title in titles] != [[]] * 6


@pytest.mark.parametrize(
    ("case", "film"),
    [
        ("Handyhülle für {}", "Schutzglas für {}"),
        ("Coque pour {}", "Verre trempé pour {}"),
        ("Kryt na mobil pro {}", "Ochranné sklo pro {}"),
        ("Чехол для {}", "Защитное стекло для {}"),
        ("{}用スマホケース", "{}用 保護フィルム"),
    ],
)
def test_models_bind_in_any_language(case, film):
    models = ["Nova 20", "Nova 20 Pro", "Lumo S8"]
    model = fitted(*(form.format(name) for form in (case, film) for name in models))
    assert [listed(model, case.format(name)) for name in models] == [[film.format(name)] for name in models]


def test_in_an_unknown_language_nothing_is_guessed_and_categories_with_orders_give_lists():
    shelves = {"Vavat": "Heittovapa", "Kelat": "Haspelikela", "Sukset": "Latusuksi", "Sauvat": "Hiihtosauva"}
    makers = ["Ahti", "Lumi", "Tuuli", "Koski", "Myrsky", "Uusi"]
    shop = [(f"{maker} {thing}", {"categories": shelf}) for shelf, thing in shelves.items() for maker in makers]
    assert fitted(*shop).table().is_empty()
    pairs = [("Heittovapa", "Haspelikela"), ("Latusuksi", "Hiihtosauva")]
    baskets = [
        [f"{a} {one}", f"{b} {other}"] for one, other in pairs for a, b in zip(makers[:5], makers[:5], strict=True)
    ]
    entries = fitted(*shop, orders=orders(*baskets * 4)).recommend("Uusi Heittovapa")
    assert {entry.title.split()[1] for entry in entries} == {"Haspelikela"}
    assert {entry.reason for entry in entries} == {""}


def test_a_bare_noun_takes_the_sense_of_its_type():
    shop = [(f"Baterie Voltor {number} černá", {"product_type": "Baterie do notebooků"}) for number in range(8)]
    assert fitted(*shop, "Klávesnice pro notebook").product(shop[0][0]).kind == "laptop battery"

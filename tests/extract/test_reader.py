"""The learned reader, with the real model."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from kgmem.catalogue import Catalogue
from kgmem.extract import Statement
from kgmem.extract.merging import merged
from kgmem.extract.reader.statements import Candidate, _subject, _whole_words
from kgmem.extract.reader.tagger import SHIPPED, load_tagger
from kgmem.extract.reader.windows import Window
from kgmem.lang.money import money_in

TUESDAY = "2024-06-11T10:00"


def told(memory, *messages):
    """The facts that hold after the messages, which are said a minute apart."""
    for minute, text in enumerate(messages):
        memory.add(text, user_id="ada", at=f"{TUESDAY[:-1]}{minute}")
    return memory.facts(user_id="ada", as_of="2024-06-12")


def objects(facts, predicate, subject="user"):
    return {fact.object for fact in facts if (fact.subject, fact.predicate) == (subject, predicate)}


def test_a_change_of_tool_leaves_the_home(memory):
    facts = told(memory, "I live in Porto.", "We moved from Jira to Linear.")
    assert objects(facts, "lives_in") == {"Porto"}
    assert [fact.object for fact in facts if fact.predicate == "uses"] == ["Linear"]


@pytest.mark.parametrize(
    ("text", "predicate", "words"),
    [
        ("We're in! got the keys thursday. Leeds resident officially", "lives_in", "Leeds"),
        ("I need to email the stakeholders by Friday", "todo", "email the stakeholders"),
        ("I need to email the investors by Friday", "todo", "email the investors"),
        ("User is allergic to walnuts.", "allergic_to", "walnuts"),
        ("Lives in Porto", "lives_in", "Porto"),
        ("I've been enjoying novels that are set at sea lately.", "likes", "novels that are set at sea"),
        ("Just finished Piranesi and absolutely loved it!", "likes", "Piranesi"),
        ("Vivo en Zaragoza desde hace años.", "lives_in", "Zaragoza"),
        ("Je suis allergique aux noisettes.", "allergic_to", "noisettes"),
        ("Ich arbeite als Tischlerin.", "occupation", "Tischlerin"),
        ("Eu moro em Recife com a minha família.", "lives_in", "Recife"),
        ("私は札幌に住んでいます。", "lives_in", "札幌"),
    ],
)
def test_a_fact_is_read(memory, text, predicate, words):
    assert objects(told(memory, text), predicate) == {words}


@pytest.mark.parametrize(
    ("text", "predicate"),
    [
        ("to get my vitamins in, I made salmon", "takes_medication"),
        ("when I got covid a year ago I lost my sense of smell for weeks", "has_condition"),
        ("Max is a lovable golden retriever", "occupation"),
        ("We are playing truth or dare", "plays"),
        ("Forget that I work at Dunmore Textiles", "works_at"),
        ("爱奇艺不续了", "likes"),
    ],
)
def test_a_look_alike_is_not_read(memory, text, predicate):
    assert predicate not in {fact.predicate for fact in told(memory, text)}


def test_a_pronoun_reaches_back_past_a_pet(memory):
    facts = told(memory, "My friend Anouk lives in Lille.", "She has a cat called Mochi.", "She works at Verdane.")
    assert objects(facts, "works_at", "Anouk") == {"Verdane"}


@pytest.mark.parametrize(("pets", "left"), [("I have two cats, Tom and Mochi.", 2), ("I have a cat called Tom.", 0)])
def test_an_unnamed_pet_ends_only_if_there_is_one(memory, pets, left):
    assert len(objects(told(memory, pets, "my cat died"), "has_pet")) == left


@pytest.mark.parametrize(
    ("first", "second", "predicates", "left"),
    [
        ("I work at Dunmore Textiles.", "Forget that I work at Dunmore Textiles", ["works_at"], []),
        (
            "My go-to editor is Quillpad",
            "Scratch Quillpad, these days it's Nibwright",
            ["uses", "favorite", "likes", "property"],
            ["Nibwright"],
        ),
        ("I work at Fernbyte.", "Fernbyte went under, so I'm job hunting.", ["works_at"], []),
        ("I use Spotify.", "Cancelled my Spotify sub when the price went up.", ["uses"], []),
        ("I love Muse.", "I used to love Muse, but now they grate on me.", ["likes", "favorite"], []),
        ("我有一台单反", "单反吃灰太久，挂网上出了", ["owns"], []),
        ("我老公叫陈磊", "我跟陈磊上个月把离婚手续办了", ["spouse"], []),
        ("我在Lumora上班", "我quit了Lumora，现在join了Finchpay", ["works_at"], ["Finchpay"]),
    ],
)
def test_a_later_message_ends_the_old_value(memory, first, second, predicates, left):
    assert memory.add(first, user_id="ada", at="2023-01-01").facts
    assert [fact.object for fact in told(memory, second) if fact.predicate in predicates] == left


@pytest.mark.parametrize(
    ("text", "tagged", "words"),
    [
        ('I rewatched "Up" twice', 'rewatched "Up', 'rewatched "Up"'),
        ("I read 'Emma' by Austen", "Emma' by Austen", "'Emma' by Austen"),
        ('I love "Up".', '"Up"', "Up"),
        ("I read Ada's and the twins' essays", "Ada's and the twins", "Ada's and the twins"),
    ],
)
def test_quotation_marks_stay_in_pairs(text, tagged, words):
    start = text.index(tagged)
    assert text[slice(*_whole_words((start, start + len(tagged)), Window("", text, 0)))] == words


def test_a_fact_goes_to_the_right_one_of_two_people(memory):
    facts = told(memory, "My sister Wren lives in Oslo. Her husband Tomas works at Fjordlight.")
    assert [(fact.subject, fact.object) for fact in facts if fact.predicate == "works_at"] == [("Tomas", "Fjordlight")]


def test_a_long_message_is_read_whole(memory):
    padding = "The meeting ran over again and nobody could agree on the colour of the new logo. " * 18
    facts = told(memory, f"{padding}I moved to Ghent last month. {padding}I'm allergic to sesame. {padding}")
    assert (objects(facts, "lives_in"), objects(facts, "allergic_to")) == ({"Ghent"}, {"sesame"})


@pytest.mark.parametrize(
    ("heading", "items", "predicate"),
    [
        ("My allergies:", ["penicillin", "latex", "shellfish"], "allergic_to"),
        ("To do this week:", ["renew the passport", "book the dentist", "return the library books"], "todo"),
    ],
)
def test_each_item_of_a_list_is_read(memory, heading, items, predicate):
    assert objects(told(memory, "\n- ".join([heading, *items])), predicate) == set(items)


def test_a_weekday_after_a_past_verb_is_the_one_before(memory):
    facts = told(memory, "Ellie turned 8 on saturday")
    [age] = [fact for fact in facts if fact.predicate == "age"]
    assert (age.subject, age.object, age.valid_from) == ("Ellie", "8", datetime(2024, 6, 8, tzinfo=UTC))
    assert objects(facts, "birthday", "Ellie") <= {"8 June"}


@pytest.mark.parametrize("text", ["spent 94 quid on groceries", ("spent 94 quid at aldi")])
def test_a_purchase_has_its_amount(memory, text):
    assert [(fact.amount, fact.unit) for fact in told(memory, text)] == [(94, "GBP")]


@pytest.mark.parametrize(
    ("sentence", "money"),
    [
        ("paid $1,250.50 for it", (Decimal("1250.50"), "USD")),
        ("hat 12,50 € gekostet", (Decimal("12.50"), "EUR")),
        ("花了35块", (35, "CNY")),
        ("3 tickets for £20.", (20, "GBP")),
        ("£3 for tea and £4 for cake", None),
        ("about $5k", None),
        ("$2 million", None),
        ("1 200 €", None),
        ("1万2000元", None),
        ("R$ 40", None),
        ("2 european flights", None),
    ],
)
def test_one_price_is_read_exactly(sentence, money):
    assert money_in(sentence) == money


def test_a_property_has_one_value_at_a_time_and_a_rule_stands(memory):
    facts = told(memory, "my shoe size is 42", "my shoe size is 43 now", "never deploy on Fridays")
    assert [(fact.qualifier, fact.object) for fact in facts if fact.predicate == "property"] == [("shoe size", "43")]
    assert [fact.object for fact in facts if fact.predicate == "rule"] == ["never deploy on Fridays"]


def test_the_served_network_agrees_with_the_trained_one():
    import torch
    from safetensors.torch import load_file

    from benchmarks.reader.network import Network

    network, encoder = Network(), load_tagger()._encoder
    assert not network.load_state_dict(load_file(SHIPPED), strict=False).missing_keys
    network.merge()
    tokens = encoder.tokens("Where do you live?", "In Porto, with my sister Wren.")
    ids = torch.tensor([tokens.ids])
    trained = network.upper(network.lower(ids, ids >= 0), ids >= 0)[0]
    cosines = torch.cosine_similarity(trained, torch.from_numpy(encoder.states(tokens)))
    # Rounding to 8 bits moves the separators' states most.
    assert cosines.mean() > 0.98 and cosines[[start < end for start, end in tokens.spans]].min() > 0.97


@pytest.mark.parametrize(
    ("said", "subject"),
    [
        ("my mum", "user's mother"),
        ("my sister Wren", "Wren"),
        ("mi madre", "user's mother"),
        ("我姐小雯", "小雯"),
        ("my wife's mother", "user's wife's mother"),
        ("我老公的公司", "user's 老公的公司"),
        ("Mari", "Mari"),
        ("Will", "Will"),
        ("She", None),
    ],
)
def test_a_subject_is_named_as_it_is_stored(said, subject):
    assert _subject(said, "user") == subject


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("I'm allergic to pine nuts and brazil nuts", ("allergic_to", "pine nuts"), ("allergic_to", "brazil nuts")),
        ("我对花生和花粉过敏", ("allergic_to", "花生"), ("allergic_to", "花粉")),
        ("I like cats but am allergic to cats", ("likes", "cats"), ("allergic_to", "cats")),
    ],
)
def test_facts_that_only_share_a_word_are_both_kept(text, first, second):
    read = [
        Candidate(Statement(subject="user", predicate=predicate, object=value, span=(0, len(text))), hedged=False)
        for predicate, value in (first, second)
    ]
    assert merged(text, read, [], lambda _: 1.0, Catalogue()) == [each.statement for each in read]


def test_a_time_in_another_clause_does_not_date_a_fact(memory):
    assert objects(told(memory, "allergic to walnuts and I have an exam next month"), "allergic_to") == {"walnuts"}

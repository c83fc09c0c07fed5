"""The words that a proc macro's own source looks for in its input. The macro is not run.

A macro tells keys apart in one place, where they stand at one indentation:

    if meta.path == RENAME {            "flavor" => { … }        custom_keyword!(skip);
    } else if meta.path == FLATTEN {    "crate" => { … }         custom_keyword!(level);

So the words of one such place are a `Choice`, and those that are known to be keys vouch for the others.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_WORD = r"[a-z][a-z0-9_]*"
_CONSTANT = rf'\b(?:const|static) ([A-Z][A-Z0-9_]*): [^=;]{{1,40}}=\s*(?:[\w:]+\()?"({_WORD})"'
_TEST = (
    rf'(?:is_ident\(&?|== ?&?)(?:"(?P<compared>{_WORD})"|(?:\w+::)*(?P<constant>[A-Z][A-Z0-9_]+)\b)'
    rf'|"(?P<matched>{_WORD})"\)?(?=\s*(?:=>|\|[^|]|if ))'
    rf"|keyword!\((?P<declared>{_WORD})\)|\bkw::(?P<peeked>{_WORD})"
    rf"|^ *\((?P<tabled>{_WORD}), (?:\w+, )?[A-Z]\w+\("
)
_HAS_TEST = r'is_ident\(|== ?&?["A-Z]|==.*::[A-Z]|"\)? ?(?:=>|\||if |$)|keyword!|kw::|^ *\(\w+, '
_TESTS = r"\n#\[cfg\(test\)\]\n(?:#\[.*\n)*mod \w+ \{"
_OPENS = r"\s*(?:pub(?:\([^)]*\))? )?(?:(?:const )?fn|mod|macro_rules!) |\w+! \{"
# With darling, the keys are the fields or variants of a type that derives one of these.
_OPTIONS = (
    r"(?m)^#\[derive\([^)]*\bFrom(?:Meta|DeriveInput|Field|Variant|Attributes)\b[^)]*\)\]\n"
    r"(?:[#/ )].*\n)*(?:pub\S* )?(?:struct|enum) .*\{\n((?:(?: .*)?\n)*)"
)
_MEMBER = r"((?:    (?:///|#\[| |\)).*\n)*)    (?:pub\S* )?(?:r#)?(\w+)(?::|,|\(| \{)"
_FILLED_BY_DARLING = ("ident", "ty", "vis", "attrs", "generics", "data", "fields", "discriminant")
_DOCUMENTED = r"((?:^ *///.*\n)+)(?: *#\[.*\n)* *(?:pub\S* )?(?:(?:fn|struct|enum) )?(\w+)"
_REFUSAL = (
    r"[^{]*?(?:=>|\{)\s*\{?\s*(?:let \w+ =[^;?]*;\s*)?(?:return Err|Err|abort!|bail!|format!|\.to_string)\("
)
_LONGEST_ARM = 40  # lines
_MOST_SHARERS = 3  # a type that more arms name says nothing of one key


class Arm(NamedTuple):
    word: str
    text: str  # what the macro does with it
    file: str
    line: int


class Choice(NamedTuple):
    arms: list[Arm]
    is_of_keys: bool  # by its form alone, whatever the words are
    attributes: tuple[str, ...] = ()  # that it says it is for
    heading: str = ""  # the line that opens its block


class MacroSource:
    def __init__(self, files: dict[str, str]) -> None:
        # Its own tests write keys that it must refuse.
        files = {file: re.split(_TESTS, text, maxsplit=1)[0] for file, text in files.items()}
        self.files = files
        whole = "\n".join(files.values())
        code = re.sub(r"//.*", "", whole)
        self.quoted = set(re.findall(rf'"({_WORD})"', code))
        self.names = set(re.findall(r"\w+", code))
        self._variants = set(re.findall(r"\w::([A-Z]\w+)(?:\([^()]*\))? =>", code))
        constants = dict(re.findall(_CONSTANT, code))
        self.choices = [
            choice
            for file, text in files.items()
            for choice in (*_tests(file, text, constants), *_options(file, text))
        ]
        self.arms: dict[str, list[Arm]] = {}
        for arm in (arm for choice in self.choices for arm in choice.arms):
            self.arms.setdefault(arm.word, []).append(arm)
        self._docs: dict[str, str] = {}
        for found in re.finditer(_DOCUMENTED, whole, re.MULTILINE):
            is_enum = found[0].endswith(f"enum {found[2]}")
            body = whole[found.end() : whole.find("\n}", found.end())] if is_enum else ""
            self._docs.setdefault(found[2], _comments(found[1] + body))
        self._sharers = Counter(name for word in self.arms for name in self._types_of(word))

    def _types_of(self, word: str) -> set[str]:
        return {name for arm in self.arms.get(word, ()) for name in re.findall(r"\b[A-Z]\w+", arm.text)}

    def remarks(self, word: str) -> str:
        """What its comments say of a key, and of the types that hold its value. Only search reads this."""
        types = sorted(name for name in self._types_of(word) if self._sharers[name] <= _MOST_SHARERS)
        said = [_comments(arm.text) for arm in self.arms.get(word, ())]
        said += [self._docs.get(name, "") for name in (word, *types)]
        return " ".join(dict.fromkeys(filter(None, said)))

    def has_variant(self, word: str) -> bool:
        """A derive may spell the keys from an enum's variants, so that no string has them."""
        return "".join(map(str.capitalize, word.split("_"))) in self._variants

    def refuses(self, word: str) -> bool:
        """It knows the word only to say that it is gone: `"old" => return Err(…)`."""
        arms = [re.sub(r'//.*|"(?:[^"\\]|\\.)*"', "", arm.text) for arm in self.arms.get(word, ())]
        return bool(arms) and all(re.match(_REFUSAL, arm) for arm in arms)


def _comments(text: str) -> str:
    return " ".join(line.strip() for line in re.findall(r"(?m)^ *//[/!]?(.*)", text))


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _tests(file: str, text: str, constants: dict[str, str]) -> Iterator[Choice]:
    lines = text.split("\n")
    places: dict[tuple[int, int], Choice] = {}
    function = 0
    opens, has_test = re.compile(_OPENS).match, re.compile(_HAS_TEST).search
    for number, line in enumerate(lines):
        if opens(line):
            function = number
        if not has_test(line) or line.lstrip().startswith("//"):
            continue
        following = lines[number + 1 : number + _LONGEST_ARM]
        depth = _depth(line)
        length = next((n for n, one in enumerate(following) if one and _depth(one) <= depth), len(following))
        arm = "\n".join([line, *following[:length]])
        for found in re.finditer(_TEST, f"{line}\n{''.join(following[:1])}"):
            word = constants.get(found["constant"], "") if found["constant"] else found[found.lastgroup or 0]
            if word and found.start() < len(line):
                is_of_keys = bool(re.search(r"\b(?:meta|nested)\w*\.path\b", line))
                if (function, depth) not in places:
                    above = (one for one in reversed(lines[:number]) if one and _depth(one) < depth)
                    places[function, depth] = Choice([], is_of_keys, heading=next(above, ""))
                places[function, depth].arms.append(Arm(word, arm, file, number + 1))
    yield from places.values()


def _options(file: str, text: str) -> Iterator[Choice]:
    for options in re.finditer(_OPTIONS, text) if "darling" in text else ():
        arms = []
        for member in re.finditer(f"(?m)^{_MEMBER}", options[1]):
            renamed = re.search(r'rename = "(\w+)"', member[1])
            word = renamed[1] if renamed else re.sub(r"(?<=.)(?=[A-Z])", "_", member[2]).lower()
            if word not in _FILLED_BY_DARLING and not re.search(
                r"darling\(.*\b(?:skip|flatten)\b", member[1]
            ):
                line = text.count("\n", 0, options.start(1) + member.start(2)) + 1
                arms.append(Arm(word, member[0], file, line))
        head = text[options.start() : options.start(1)]
        named = re.findall(r"\w+", "".join(re.findall(r"\battributes\((.*?)\)", head)))
        yield Choice(arms, False, tuple(named))

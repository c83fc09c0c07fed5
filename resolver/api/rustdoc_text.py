"""Rust text for what rustdoc JSON describes. Only fields that have outlived its formats are relied on."""

from typing import Any

Json = Any


def variant(value: Json) -> tuple[str, Json]:
    """An enum's variant and its content, as serde writes them."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def path(described: Json) -> str:
    name: str = described.get("path") or described.get("name") or ""
    return name.removeprefix("$crate::") + _arguments(described.get("args"))


def _arguments(arguments: Json) -> str:
    kind, content = variant(arguments or "")
    if kind == "parenthesized":
        return f"({', '.join(map(type_, content['inputs']))}){_returns(content['output'])}"
    if kind != "angle_bracketed":
        return ""
    listed = [_term(argument) for argument in content["args"]]
    for constraint in content.get("constraints") or content.get("bindings") or ():
        how, what = variant(constraint["binding"])
        listed.append(
            constraint["name"] + (f" = {_term(what)}" if how == "equality" else f": {bounds(what)}")
        )
    return f"<{', '.join(listed)}>" if listed else ""


def _term(term: Json) -> str:
    kind, content = variant(term)
    if kind in ("const", "constant"):
        return str(content["expr"])
    return type_(content) if kind == "type" else content or "_"


def _returns(output: Json) -> str:
    return f" -> {type_(output)}" if output else ""


def _binder(parameters: Json) -> str:
    return f"for<{', '.join(parameter['name'] for parameter in parameters)}> " if parameters else ""


def bounds(listed: Json) -> str:
    texts = []
    for kind, content in map(variant, listed):
        if kind == "trait_bound":
            mark = "?" if content["modifier"] == "maybe" else ""
            texts.append(_binder(content["generic_params"]) + mark + path(content["trait"]))
        elif kind == "outlives":
            texts.append(content)
        else:  # `use<'a, T>`
            texts.append(f"use<{', '.join(variant(one)[1] or one for one in content)}>")
    return " + ".join(texts)


def type_(described: Json) -> str:
    kind, content = variant(described)
    if kind == "resolved_path":
        return path(content)
    if kind in ("generic", "primitive"):
        return "!" if content == "never" else str(content)
    if kind == "borrowed_ref":
        lifetime = f"{content['lifetime']} " if content["lifetime"] else ""
        return f"&{lifetime}{'mut ' if content['is_mutable'] else ''}{type_(content['type'])}"
    if kind == "raw_pointer":
        return f"*{'mut' if content['is_mutable'] else 'const'} {type_(content['type'])}"
    if kind == "tuple":
        return f"({', '.join(map(type_, content))}{',' if len(content) == 1 else ''})"
    if kind == "slice":
        return f"[{type_(content)}]"
    if kind == "array":
        return f"[{type_(content['type'])}; {content['len']}]"
    if kind == "impl_trait":
        return f"impl {bounds(content)}"
    if kind == "dyn_trait":
        traits = [_binder(one["generic_params"]) + path(one["trait"]) for one in content["traits"]]
        return "dyn " + " + ".join(filter(None, [*traits, content["lifetime"]]))
    if kind == "qualified_path":
        subject, trait = type_(content["self_type"]), content["trait"] and path(content["trait"])
        owner = f"<{subject} as {trait}>" if trait else subject
        return f"{owner}::{content['name']}{_arguments(content['args'])}"
    if kind == "function_pointer":
        inputs = ", ".join(type_(one) for _, one in content["sig"]["inputs"])
        start = _binder(content["generic_params"]) + _qualifiers(content["header"])
        return f"{start}fn({inputs}){_returns(content['sig']['output'])}"
    return "_"


def _qualifiers(header: Json) -> str:
    words = [word for word in ("const", "async", "unsafe") if header.get(f"is_{word}")]
    abi, detail = variant(header["abi"])
    if abi != "Rust":
        name = detail.strip('"') if abi == "Other" else abi if abi == "C" else abi.lower()
        suffix = "-unwind" if abi != "Other" and detail["unwind"] else ""
        words.append(f'extern "{name}{suffix}"')
    return "".join(f"{word} " for word in words)


def _bounded(name: str, text: str) -> str:
    return f"{name}: {text}" if text else name


def parameters(generics: Json) -> str:
    texts = []
    for parameter in generics["params"]:
        kind, content = variant(parameter["kind"])
        if kind == "lifetime":
            texts.append(_bounded(parameter["name"], " + ".join(content["outlives"])))
        elif kind == "const":
            texts.append(f"const {parameter['name']}: {type_(content['type'])}")
        elif not content.get("is_synthetic"):
            default = f" = {type_(content['default'])}" if content["default"] else ""
            texts.append(_bounded(parameter["name"], bounds(content["bounds"])) + default)
    return f"<{', '.join(texts)}>" if texts else ""


def where(generics: Json) -> str:
    texts = []
    for kind, content in map(variant, generics["where_predicates"]):
        if kind == "bound_predicate":
            texts.append(
                f"{_binder(content['generic_params'])}{type_(content['type'])}: {bounds(content['bounds'])}"
            )
        elif kind == "lifetime_predicate":
            texts.append(f"{content['lifetime']}: {' + '.join(content['outlives'])}")
    return f" where {', '.join(texts)}" if texts else ""


def _input(name: str, described: Json) -> str:
    text = type_(described)
    is_plain_self = name == "self" and text.endswith("Self")
    return text.removesuffix("Self") + "self" if is_plain_self else f"{name}: {text}"


def impl_header(impl: Json) -> str:
    trait = f"{'!' if impl['is_negative'] else ''}{path(impl['trait'])} for " if impl["trait"] else ""
    subject = type_(impl.get("blanket_impl") or impl["for"])
    return f"impl{parameters(impl['generics'])} {trait}{subject}{where(impl['generics'])}"


def signature(item: Json, items: dict[str, Json]) -> str:
    kind, content = variant(item["inner"])
    name, public = item["name"], "pub " if item["visibility"] == "public" else ""
    generics = content.get("generics") if isinstance(content, dict) else None
    named, clause = (name + parameters(generics), where(generics)) if generics else (name, "")
    if kind == "function":
        inputs = ", ".join(_input(*one) for one in content["sig"]["inputs"])
        inputs += ", ..." if content["sig"]["is_c_variadic"] else ""
        output = _returns(content["sig"]["output"])
        return f"{public}{_qualifiers(content['header'])}fn {named}({inputs}){output}{clause}"
    if kind in ("struct", "enum", "union", "trait"):
        kind = "unsafe trait" if content.get("is_unsafe") else kind
        return f"{public}{kind} {_bounded(named, bounds(content.get('bounds', ())))}{clause}"
    if kind in ("type_alias", "assoc_type"):
        value = f" = {type_(content['type'])}" if content.get("type") else ""
        return f"{public}type {_bounded(named, bounds(content.get('bounds', ())))}{value}"
    if kind in ("constant", "assoc_const", "static"):
        keyword = "const" if kind != "static" else "static mut" if content["is_mutable"] else "static"
        return f"{public}{keyword} {name}: {type_(content['type'])}"
    if kind == "struct_field":
        return f"{public}{'' if name.isdecimal() else f'{name}: '}{type_(content)}"
    if kind == "variant" and content["kind"] != "plain":
        shape, fields = variant(content["kind"])
        ids = fields if shape == "tuple" else fields["fields"]
        inner = ", ".join(signature(items[str(one)], items) if str(one) in items else "_" for one in ids)
        return f"{name}({inner})" if shape == "tuple" else f"{name} {{ {inner} }}"
    return {"module": f"{public}mod {name}", "macro": str(content)}.get(kind, str(name))

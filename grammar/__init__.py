"""Rust's syntax: tokens, token trees, the parser and the printer."""

from grammar.lexer import lex

__all__ = ["lex"]

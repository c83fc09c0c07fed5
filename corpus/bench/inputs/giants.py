"""Crates of tens of megabytes, and what is read in each."""

from typing import Any, NamedTuple

from corpus.bench.projects import MeasuredProject, manifest


class Giant(NamedTuple):
    name: str
    requirement: dict[str, Any]
    item: str  # the first read
    other_item: str  # in another module, which that read has not opened
    missing_item: str
    target: str = ""  # the triple, if the crate is empty on other platforms

    @property
    def project(self) -> MeasuredProject:
        files = {"Cargo.toml": manifest("user", {self.name: self.requirement}), "src/lib.rs": ""}
        target = (f"--target={self.target}",) if self.target else ()
        # The crate's own name would share a folder with the rows that expand the crate itself.
        return MeasuredProject(f"using-{self.name}", files, target)


GIANTS = (
    Giant(
        "web-sys",
        {"version": "0.3", "features": ["Window", "Document", "Element"]},
        "web_sys::Window",
        "web_sys::Element::set_attribute",
        "web_sys::Windw",
    ),
    Giant(
        "stm32f4",
        {"version": "0.16", "features": ["stm32f407"]},
        "stm32f4::stm32f407::gpioa::moder::MODER_W",
        "stm32f4::stm32f407::rcc::RegisterBlock",
        "stm32f4::stm32f407::GPIOZ",
    ),
    Giant(
        "stm32h7",
        {"version": "0.16", "features": ["stm32h743"]},
        "stm32h7::stm32h743::Peripherals",
        "stm32h7::stm32h743::rcc::RegisterBlock",
        "stm32h7::stm32h743::GPIOZ",
    ),
    Giant(
        "windows",
        {"version": "0.62", "features": ["Win32_System_Threading", "Win32_UI_WindowsAndMessaging"]},
        "windows::Win32::Foundation::HWND",
        "windows::Win32::UI::WindowsAndMessaging::MessageBoxW",
        "windows::Win32::Foundation::BOOL",
        "x86_64-pc-windows-msvc",
    ),
    Giant(
        "aws-sdk-ec2",
        {"version": "1"},
        "aws_sdk_ec2::Client::run_instances",
        "aws_sdk_ec2::types::Instance",
        "aws_sdk_ec2::Instance",
    ),
)
BEVY = MeasuredProject("bevy", {"Cargo.toml": manifest("game", {"bevy": "0.19"}), "src/lib.rs": ""})

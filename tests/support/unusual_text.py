"""Text that terminals, Markdown, XML and CI runners would act on."""

ACTIVE = (
    "[bold red]x[/] [/oops] \x1b[2J\x1b]0;t\x07 ]]> <b>&amp; "
    "``` `a` | a | \n::error::boo ##[error]x \udcff \u202e \x00 @someone [l](http://x)"
)

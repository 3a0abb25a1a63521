"""A use is a few lines of a consumer's code. Each tries one thing."""

from dataclasses import dataclass

from hipship.cxx.compare.placeholders import in_namespace


@dataclass(frozen=True)
class Context:
    """What several uses stand in, such as one instance of a class template."""

    namespace: str = ""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()  # the same for the new release, unless the class takes other arguments there
    includes: tuple[str, ...] = ()  # what the template arguments need, beyond the declaration's header


@dataclass(frozen=True)
class Use:
    """Every name that it declares starts with `witness` or `Witness`, so that many fit in one file."""

    code: str
    what: str  # completes "can no longer be"
    context: Context = Context()
    # All that the code relies on besides the declaration. If this fails too, the failure proves nothing.
    control: str = ""
    is_ordinary: bool = True  # otherwise it only tells whether the declaration means the same
    # Unless the old release accepted some use with this `what`, the others' success refutes nothing.
    is_essential: bool = False
    # False where made-up template arguments may have passed only because nothing looked at them.
    is_realistic: bool = True
    needs_a_body: bool = False  # of a function. Instantiating one can take seconds.
    arguments: str = ""  # of all the templates around it, which tells instances apart

    def text(self, is_new: bool) -> str:
        setup = self.context.after if is_new else self.context.before
        return in_namespace(self.context.namespace, [*setup, self.code])

    def control_text(self) -> str:
        lines = [*self.context.after, *filter(None, [self.control])]
        return in_namespace(self.context.namespace, lines) if lines else ""

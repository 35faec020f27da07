"""A trained model gets some sentences wrong, and which ones changes with each training."""

from graphmem import Memory


def mostly(share, cases):
    """Make one test, which passes if this share of the cases do. Each is checked on a new memory."""

    def decorate(check):
        def test():
            missed = []
            for case in cases:
                with Memory("memory://", embedder="none") as memory:
                    try:
                        check(memory, *([case] if isinstance(case, str) else case))
                    except AssertionError as error:
                        missed.append(f"{case}: {str(error).splitlines()[0]}")
            print(f"{len(cases) - len(missed)} of {len(cases)}", *missed, sep="\n")
            assert len(cases) - len(missed) >= share * len(cases)

        return test

    return decorate

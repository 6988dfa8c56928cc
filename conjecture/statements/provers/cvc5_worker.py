"""Run cvc5 on the SMT-LIB text on standard input: `cvc5_worker.py [OPTION=VALUE]...`

`runner` starts this script in a child process. It reports in the TPTP's SZS format, as E and
Vampire do.
"""

import sys
from itertools import product

import cvc5


def print_tables(solver: cvc5.Solver, symbol_manager: cvc5.SymbolManager) -> None:
    """Print the size of the one sort, and each symbol's values in row-major order."""
    (sort,) = symbol_manager.getDeclaredSorts()
    elements = solver.getModelDomainElements(sort)
    indices = {element: index for index, element in enumerate(elements)}
    print(f"table({sort}, {len(elements)})")
    make_term = solver.getTermManager().mkTerm
    for symbol in symbol_manager.getDeclaredTerms():
        applications = [symbol]
        if symbol.getSort().isFunction():
            arguments = product(elements, repeat=symbol.getSort().getFunctionArity())
            applications = [make_term(cvc5.Kind.APPLY_UF, symbol, *args) for args in arguments]
        values = map(solver.getValue, applications)
        # A constant that the solver eliminated has no element of the domain; any will do.
        cells = (x.getBooleanValue() if x.isBooleanValue() else indices.get(x, 0) for x in values)
        print(f"table({symbol}, {' '.join(str(int(cell)) for cell in cells)})")


def main() -> None:
    options = sys.argv[1:]
    solver = cvc5.Solver(cvc5.TermManager())
    for option in ["produce-unsat-cores=true", "incremental=false", *options]:
        solver.setOption(*option.split("="))
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, sys.stdin.read(), "problem")
    symbol_manager = parser.getSymbolManager()
    while not (command := parser.nextCommand()).isNull():
        if error_message := command.invoke(solver, symbol_manager).strip():
            raise SystemExit(error_message)
    result = solver.checkSat()
    if result.isUnsat():
        labels = symbol_manager.getNamedTerms()
        for term in solver.getUnsatCore():
            if term in labels:  # the axioms of arithmetic have no names
                print(f"file('problem', {labels[term]})")
        print("SZS status Unsatisfiable\nSZS output end")
        return
    if result.isSat() and "finite-model-find=true" in options:
        print_tables(solver, symbol_manager)
    elif result.isSat() and "produce-models=true" in options:
        for term in symbol_manager.getDeclaredTerms():
            if (value := solver.getValue(term)).isRealValue():
                print(f"value({term}, {value.getRealValue()})")
    print("SZS status", "Satisfiable" if result.isSat() else "GaveUp")


if __name__ == "__main__":
    main()

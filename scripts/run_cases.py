"""Runs the cases of a doctest program on all cores. Usage: run_cases.py PROGRAM [FILTER ...]"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

CASES_IN_A_PROCESS = 6
ALL_SKIPPED = 77


def main() -> None:
    """Prints what was skipped, the output of each process that failed, and the counts."""
    command = sys.argv[1:]
    listing = subprocess.run([*command, "--count"], capture_output=True, text=True, check=False)
    if not (found := re.search(r"passing the current filters: (\d+)", listing.stdout)):
        sys.exit(f"{command[0]} cannot list its cases:\n{listing.stdout}{listing.stderr}")

    def run(first: int) -> list[int]:
        cases = [f"--first={first}", f"--last={first + CASES_IN_A_PROCESS - 1}"]
        done = subprocess.run(
            [*command, *cases], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        output = done.stdout.decode(errors="replace")
        tally = re.search(r"(?m)^doctest: (\d+) passed, (\d+) failed, (\d+) skipped\n", output)
        passed, failed, skipped = map(int, tally.groups()) if tally else (0, 0, 0)
        if done.returncode in (0, ALL_SKIPPED):
            print("".join(re.findall(r"(?m)^SKIPPED .*\n", output)), end="", flush=True)
            return [passed, failed, skipped]
        shown = output.replace(tally[0], "") if tally else output
        print(f"{' '.join([*command, *cases])} gave {done.returncode}:\n{shown}", flush=True)
        return [passed, max(failed, 1), skipped]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        counts = list(pool.map(run, range(1, int(found[1]) + 1, CASES_IN_A_PROCESS)))
    passed, failed, skipped = (sum(each[at] for each in counts) for at in range(3))
    print(f"doctest: {passed} passed, {failed} failed, {skipped} skipped")
    sys.exit(failed != 0)


if __name__ == "__main__":
    main()

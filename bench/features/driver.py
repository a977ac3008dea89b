"""Usage: driver.py TASK PROGRAM N OUTPUT CPU

Does a task through the Python interface. Prints its result, and then the time that it took after the imports.
"""

import sys

from timing import processor_seconds

import orrery


def perform(task: str, program: str, n: int, output: str, cpu: str) -> object:
    model = orrery.Model(program, cpu=cpu, figures=task in ("plot", "report"), histories=task == "record")
    if task == "call":
        return sum(model.run(k=1 + 9 * i / n)["x"] for i in range(1, n + 1)) / n
    if task == "step":
        model.start()
        for _ in range(n):
            model["force"] = 1 - 0.5 * model["x"]
            model.step(0.05)
        return model["x"]
    result = model.run(n=n)
    if task == "plot":
        result.figures[0].save(output)
    if task == "report":
        model.save_report(output)
    return result.history["x"][n - 1] if task == "record" else result.output


start = processor_seconds()
task, program, n, output, cpu = sys.argv[1:]
print(perform(task, program, int(n), output, cpu), processor_seconds() - start)

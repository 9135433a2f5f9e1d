// Turns the files of Vitis' own profiler into rows.
#pragma once

// The report.
#pragma once

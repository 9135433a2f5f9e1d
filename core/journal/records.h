// The journal's record layouts.
#pragma once

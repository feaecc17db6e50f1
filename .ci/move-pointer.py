"""Usage: move-pointer.py X Y

Sends an absolute XTEST motion event to $DISPLAY, which xdotool does not support.
"""

import ctypes
import sys

xlib = ctypes.CDLL("libX11.so.6")
xtest = ctypes.CDLL("libXtst.so.6")
xlib.XOpenDisplay.restype = ctypes.c_void_p
display = ctypes.c_void_p(xlib.XOpenDisplay(None))
xtest.XTestFakeMotionEvent(display, -1, int(sys.argv[1]), int(sys.argv[2]), 0)
xlib.XCloseDisplay(display)

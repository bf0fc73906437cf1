// All that the page takes from other projects. `make vendor` bundles it into the package.

export { default as htm } from "htm";
export { default as MarkdownIt } from "markdown-it";
export { default as cjkFriendly } from "markdown-it-cjk-friendly";
export { Fragment, h, render } from "preact";
export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
export {
  ArrowUp, BookOpen, Check, ChevronLeft, ChevronRight, CircleAlert, CircleHelp, Copy, Download, ExternalLink, EyeOff,
  FileText, FileUp, Flag, Folder, FolderUp, Gauge, Globe, Library, Link, ListFilter, Lock, LogOut, Menu, MessageCircle,
  Plus, RefreshCw, Search, Square, Trash2, Upload, Users, X, ZoomIn, ZoomOut,
} from "lucide";

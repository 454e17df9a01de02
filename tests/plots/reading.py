"""What a figure shows."""


def line(figure, marker, panel=0):
    return next(each for each in figure.axes[panel].lines if each.get_marker() == marker)


def row_names(figure, panel=0):
    return [" ".join(label.get_text().split()) for label in figure.axes[panel].get_yticklabels()]


def all_text(figure):
    texts = figure.findobj(lambda artist: hasattr(artist, "get_text"))
    return " | ".join(" ".join(text.get_text().split()) for text in texts)


def stays_on_page(figure):
    figure.draw_without_rendering()
    box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    return box.x0 >= 0 and box.y0 >= 0 and box.x1 <= width and box.y1 <= height

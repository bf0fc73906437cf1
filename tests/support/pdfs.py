import io

from reportlab.pdfgen.canvas import Canvas


def pdf_of(*pages, password=None):
    file = io.BytesIO()
    canvas = Canvas(file, encrypt=password)
    for page in pages:
        canvas.drawString(72, 500, page)
        canvas.showPage()
    canvas.save()
    return file.getvalue()

package wire

// List is one page of a collection.
type List[T any] struct {
	Items []T `json:"items" validate:"required"`
	// Send it as cursor to get the next page. Null on the last page.
	NextCursor *string `json:"next_cursor" validate:"required" extensions:"x-nullable"`
} // @name List

// MapList converts each item of a page.
func MapList[From, To any](list List[From], convert func(*From) To) List[To] {
	converted := List[To]{Items: make([]To, len(list.Items)), NextCursor: list.NextCursor}
	for i := range list.Items {
		converted.Items[i] = convert(&list.Items[i])
	}
	return converted
}

// Page asks for part of a collection.
type Page struct {
	// Cursor is the NextCursor of the page before, or empty for the first.
	Cursor string
	Limit  int
}

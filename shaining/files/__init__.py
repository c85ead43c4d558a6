"""Files from users and for them: unpacking, safe XML, tables and CSV export."""

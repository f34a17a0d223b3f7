"""The methods of Martinez, Loncomilla and Ruiz-del-Solar's study."""

import { createContext, useContext } from "react";
import type { Actions } from "./actions";

export const ActionsContext = createContext<Actions | null>(null);

export const useActions = (): Actions => useContext(ActionsContext)!;
